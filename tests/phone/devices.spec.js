import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect } from "../support/index.js";
import { Stream } from "../support/stream.js";
import { addDevice, test } from "./helpers.js";

const CLOSE_UNAUTHORIZED = 4401;

async function openStream(grid, token) {
  const { socket } = await Stream.open(grid.url, { token });
  return { socket, closed: once(socket, "close").then(([code]) => code) };
}

test("revoking ends one device's access, and rotating ends everyone's, open streams included", async ({ grid }) => {
  const session = await grid.start();
  const [lost, kept] = [await addDevice(grid, "lost \x1b[2J"), await addDevice(grid, "kept")];
  await grid.restart();
  const status = async (device) => (await device.api("GET", "/sessions")).status;
  const redeem = ({ url }) => grid.api("POST", "/sign-in", { code: url.split("code=")[1] });
  expect(readFileSync(join(grid.state, "devices.json"), "utf8")).not.toContain(kept.token);
  const { stdout } = await grid.cli(["devices"]);
  expect(stdout).toMatch(/lost.*\n.*kept/);
  expect(stdout).not.toContain("\x1b");

  const first = grid.token;
  const streams = await Promise.all([lost.token, kept.token, first].map((token) => openStream(grid, token)));
  const waiting = lost.api("GET", `/sessions/${session.id}/wait?state=done`);
  const unusedLink = await (await lost.api("POST", "/sign-in-links")).json();
  const [{ id }] = await grid.api("GET", "/devices");
  expect(await grid.cli(["revoke", id])).toMatchObject({ code: 0 });
  expect(await streams[0].closed).toBe(CLOSE_UNAUTHORIZED);
  expect([(await waiting).status, await status(lost), await status(kept)]).toEqual([401, 401, 200]);
  await expect(redeem(unusedLink)).rejects.toThrow("was used or has expired");
  expect(await grid.api("GET", "/devices")).toMatchObject([{ name: "kept", connected: true }]);
  expect(await grid.cli(["revoke", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("no device") });

  const unused = await grid.api("POST", "/sign-in-links");
  expect(await grid.cli(["rotate-token"])).toMatchObject({ code: 0 });
  expect(await Promise.all(streams.map(({ closed }) => closed))).toEqual(streams.map(() => CLOSE_UNAUTHORIZED));
  await expect(redeem(unused)).rejects.toThrow("was used or has expired");
  await grid.restart();
  for (const token of [kept.token, first]) expect(await status(Object.assign(kept, { token }))).toBe(401);
  expect(JSON.parse((await grid.cli(["ls", "--json"])).stdout)).toMatchObject([{ id: session.id, live: true }]);
});

test("a device cannot shield another from being revoked by taking its id as a name", async ({ grid }) => {
  await addDevice(grid, "lost");
  const [{ id }] = await grid.api("GET", "/devices");
  await addDevice(grid, id);
  expect(await grid.cli(["revoke", id])).toMatchObject({ code: 0, stdout: "lost is signed out\n" });
});

test("only the configured public address is let in, and an error in the config locks nobody out", async ({ grid }) => {
  const sendRequest = async (host, origin) => {
    const headers = { host, origin, authorization: `Bearer ${grid.token}` };
    const [response] = await once(request(`${grid.url}/api/sessions`, { headers }).end(), "response");
    return response.resume().statusCode;
  };
  const [name, address, loopbackHost] = ["grid.example", "https://grid.example", `127.0.0.1:${grid.port}`];
  expect(await sendRequest(name, address)).toBe(403);
  expect((await grid.cli(["pair"])).stderr).toContain("public_url");

  grid.configure(`public_url = "${address}/"`);
  expect([await sendRequest(name, address), await sendRequest(loopbackHost, address)]).toEqual([200, 200]);
  expect([await sendRequest(name, `http://${name}`), await sendRequest(`a.${name}`, address)]).toEqual([403, 403]);
  expect((await grid.cli(["pair"])).stdout).toMatch(/█.*https:\/\/grid\.example\/#code=/s);

  for (const [wrong, cause] of [
    ["http://grid.example", "must start with https://"],
    ["https://grid.example/agents", "no path"],
  ]) {
    grid.configure(`public_url = "${wrong}"`);
    expect((await grid.cli(["pair"])).stderr).toContain(cause);
    expect(await sendRequest(name, address)).toBe(200);
  }

  // The remote end of an SSH tunnel.
  grid.configure('public_url = "http://localhost:8000"');
  expect([await sendRequest("localhost:8000", "http://localhost:8000"), await sendRequest(name, address)]).toEqual([
    200, 403,
  ]);
});
