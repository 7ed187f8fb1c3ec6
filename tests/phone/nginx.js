// A real nginx with TLS on loopback, set up as docs/configuration.md says.
import { spawn } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { waitUntil } from "../support/index.js";
import { createCertificate } from "./certificate.js";

const CONFIGURATION_DOC = new URL("../../docs/configuration.md", import.meta.url);

async function findFreePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves to its address, and to the fingerprint by which Chromium can be told to trust it. */
export async function startNginx(grid) {
  const { directory, cert } = createCertificate(grid, "nginx");
  const options = { cwd: directory, env: { ...grid.env, PATH: `${process.env.PATH}:/usr/sbin` } };
  const port = await findFreePort();
  const [, location] = readFileSync(CONFIGURATION_DOC, "utf8").match(/```nginx\n(.*?)```/s);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
    http {
      access_log access.log; ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        ${location.replace("7501", grid.port)}
      }
    }`;
  writeFileSync(join(directory, "nginx.conf"), config);
  const nginx = spawn("nginx", ["-p", directory, "-c", "nginx.conf", "-e", "stderr"], {
    ...options,
    stdio: ["ignore", "ignore", "inherit"],
  });
  // It writes this once it listens.
  await waitUntil(() => existsSync(join(directory, "nginx.pid")), "nginx to start");

  const { publicKey } = new X509Certificate(cert);
  return {
    url: `https://localhost:${port}`,
    fingerprint: createHash("sha256")
      .update(publicKey.export({ type: "spki", format: "der" }))
      .digest("base64"),
    stop: () => nginx.kill("SIGKILL"),
    log: () => readFileSync(join(directory, "access.log"), "utf8"),
  };
}
