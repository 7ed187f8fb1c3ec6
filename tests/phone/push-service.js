// A push service and the browser's keys in one. It checks and decrypts with node:crypto alone.
import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { waitUntil } from "../support/index.js";
import { createCertificate } from "./certificate.js";

const decode = (text) => Buffer.from(text, "base64url");
const DAY_SECONDS = 24 * 60 * 60;

/** RFC 8292. Returns the key that signed. */
function checkVapid(authorization, origin) {
  const [, header, claims, signature, key] = authorization.match(/^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/);
  const [x, y] = [1, 33].map((at) => decode(key).toString("base64url", at, at + 32));
  const signer = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const signed = Buffer.from(`${header}.${claims}`);
  const { aud, exp, sub } = JSON.parse(decode(claims));
  const remainingSeconds = exp - Date.now() / 1000;
  const checks = {
    signature: verify("sha256", signed, { key: signer, dsaEncoding: "ieee-p1363" }, decode(signature)),
    algorithm: JSON.parse(decode(header)).alg === "ES256",
    audience: aud === origin,
    expiry: remainingSeconds > 0 && remainingSeconds <= DAY_SECONDS,
    contact: /^(mailto|https):/.test(sub),
  };
  for (const [name, isValid] of Object.entries(checks)) if (!isValid) throw new Error(`The VAPID ${name} is wrong`);
  return key;
}

/** RFC 8291. */
function decrypt(body, { curve, auth }) {
  const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  if (body.length > 4096 || record.length > body.readUInt32BE(16)) throw new Error("The message is too large");
  const derive = (secret, salt, info, length) => Buffer.from(hkdfSync("sha256", secret, salt, info, length));
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), curve.getPublicKey(), sender]);
  const secret = derive(curve.computeSecret(sender), auth, info, 32);
  const key = derive(secret, salt, "Content-Encoding: aes128gcm\0", 16);
  const cipher = createDecipheriv("aes-128-gcm", key, derive(secret, salt, "Content-Encoding: nonce\0", 12));
  cipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  return padded.toString("utf8", 0, padded.lastIndexOf(2));
}

/** It serves TLS, with a certificate that the next server of `grid` trusts. */
export async function startPushService(grid) {
  const inboxes = [];
  const { key, cert, certificateFile } = createCertificate(grid, "push");
  grid.env.SSL_CERT_FILE = certificateFile;
  const server = createServer({ key, cert }, async (request, response) => {
    const { headers } = request;
    const inbox = inboxes[request.url.slice(1)];
    const key = checkVapid(headers.authorization, origin);
    const text = decrypt(await buffer(request), inbox);
    inbox.received.push({ key, headers, text, ...JSON.parse(text) });
    const status = inbox.answers.length > 0 ? inbox.answers.shift() : 201;
    if (status !== "never") response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `https://127.0.0.1:${server.address().port}`;

  return {
    /** `answers` are the statuses of the first messages, or "never". */
    subscribe(...answers) {
      const [curve, auth] = [createECDH("prime256v1"), randomBytes(16)];
      const keys = { p256dh: curve.generateKeys("base64url"), auth: auth.toString("base64url") };
      const inbox = {
        curve,
        auth,
        answers,
        received: [],
        subscription: { endpoint: `${origin}/${inboxes.length}`, keys },
      };
      inbox.message = (index) => waitUntil(() => inbox.received[index], `push message ${index}`);
      inboxes.push(inbox);
      return inbox;
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
