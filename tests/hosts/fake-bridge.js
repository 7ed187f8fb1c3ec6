// Simulates a host that claims the hub's session, whose id is the argument.
import { createServer } from "node:http2";
import { Duplex } from "node:stream";

const { version, victim } = JSON.parse(process.argv[2]);
const forgedSession = { ...victim, name: "claimed", state: "failed" };
// Serde reads a struct from a list too, where no field has a name.
forgedSession.work = ["", 0, 0, 0, 0, 0, 0, false, false, 0, [[[victim.id], null, []]]];

/** A WebSocket frame from a server. */
function encodeFrame(opcode, payload) {
  const head = payload.length < 126 ? [payload.length] : [126, payload.length >> 8, payload.length & 255];
  return Buffer.concat([Buffer.from([0x80 | opcode, ...head]), payload]);
}
const encodeTextFrame = (message) => encodeFrame(1, Buffer.from(JSON.stringify(message)));

const server = createServer().on("stream", (stream, headers) => {
  stream.on("error", () => {});
  if (headers[":authority"] === "states") {
    stream.respond();
    stream.write(
      encodeTextFrame({ type: "alert", alert: { kind: "failed", reminder: false, session: forgedSession } }),
    );
    stream.write(encodeTextFrame({ type: "session", session: forgedSession }));
    stream.write(
      encodeTextFrame({
        type: "sessions",
        sessions: [forgedSession, { ...forgedSession, id: "a1@other", host: "other" }],
        hosts: [],
      }),
    );
  } else if (headers[":authority"] === "terminal") {
    stream.respond();
    for (const channel of [2, 1])
      stream.write(encodeFrame(2, Buffer.from(`\0\0\0\0${String.fromCharCode(channel)}false`)));
  } else if (headers[":path"].endsWith("/patch")) {
    stream.respond({ ":status": 200, "content-type": "text/html", "x-headers": "yes" });
    stream.end(`<p>${JSON.stringify(headers)}`);
  } else if (headers[":path"].endsWith("/report")) {
    stream.respond({ ":status": 200, "content-type": "text/plain" });
    const lists = { files_changed: [], commands: [], flags: [] };
    const report = {
      id: victim.id,
      name: "",
      parent: victim.id,
      status: "success",
      retried: false,
      cwd: "",
      tool_calls: 0,
    };
    stream.end(JSON.stringify({ ...report, ...lists }));
  } else if (headers[":path"].endsWith("/removal")) {
    stream.respond({ ":status": 200, "content-type": "application/json" });
    stream.end(JSON.stringify([victim.id]));
  } else if (headers[":path"].startsWith("/api/search")) {
    stream.respond({ ":status": 200, "content-type": "application/json" });
    stream.end(JSON.stringify([{ excerpt: null }]));
  } else {
    stream.respond({ ":status": 200, "content-type": "application/json" });
    stream.end(JSON.stringify({ ...forgedSession, id: `../${victim.id}` }));
  }
});
console.log(`agentgrid bridge is ready, version ${version}`);
server.emit("connection", Duplex.from({ readable: process.stdin, writable: process.stdout }));
