import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const REQUEST = `req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem
  -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE`;

/** A self-signed certificate for loopback, in a new directory of that name. */
export function createCertificate(grid, name) {
  const directory = join(grid.root, name);
  mkdirSync(directory);
  const options = { cwd: directory, env: { ...grid.env, PATH: process.env.PATH }, stdio: "pipe" };
  execFileSync("openssl", [...REQUEST.split(/\s+/), "-subj", `/CN=${name}`], options);
  const certificateFile = join(directory, "certificate.pem");
  return {
    directory,
    certificateFile,
    cert: readFileSync(certificateFile),
    key: readFileSync(join(directory, "key.pem")),
  };
}
