// A second machine: another scratch account behind a real sshd on loopback.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { TestServer } from "./grid.js";
import { waitForText } from "./wait.js";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** The network between hub and host, which a test can break. */
class Network {
  #sockets = new Set();
  #isUp = true;

  static async to(port) {
    const network = new Network();
    network.server = createServer({ noDelay: true }, (client) => {
      if (!network.#isUp) return client.destroy();
      const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
      network.#join(client, upstream);
      network.#join(upstream, client);
    });
    network.port = await listen(network.server);
    return network;
  }

  #join(from, to) {
    this.#sockets.add(from);
    from.on("error", () => {}).on("close", () => to.destroy());
    from.pipe(to);
  }

  /** Closes every connection, and refuses new ones. */
  disconnect() {
    this.#isUp = false;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Stops forwarding without closing either side, so that neither detects the failure. */
  blackhole() {
    this.#isUp = false;
    for (const socket of this.#sockets) socket.unpipe().pause();
  }

  restore() {
    this.#isUp = true;
  }
}

export class Host {
  log = "";

  /** `account` is a `TestServer` whose server only the bridge starts. */
  static async start({ binary, ...options } = {}) {
    const host = new Host();
    const account = await TestServer.start({ ...options, serve: false });
    host.account = account;
    account.binary = binary ?? account.binary;
    symlinkSync(account.binary, join(account.bin, "agentgrid"));
    const [hostKey, userKey] = ["host-key", "user-key"].map((name) => {
      const path = join(account.root, name);
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path]);
      return path;
    });
    const probe = createServer();
    host.port = await listen(probe);
    await once(probe.close(), "close");

    const variables = Object.entries(account.env).map(([name, value]) => `"${name}=${value}"`);
    const serverConfig = `ListenAddress 127.0.0.1:${host.port}
      HostKey ${hostKey}
      AuthorizedKeysFile ${userKey}.pub
      AuthenticationMethods publickey
      StrictModes no
      PidFile none
      PermitUserRC no
      SetEnv ${variables.join(" ")}
      ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"`;
    const knownHostsFile = account.write("known_hosts", `scratch ${readFileSync(`${hostKey}.pub`, "utf8")}`);
    const clientConfig = `User ${userInfo().username}
      HostKeyAlias scratch
      UserKnownHostsFile ${knownHostsFile}
      GlobalKnownHostsFile none
      IdentityFile ${userKey}
      IdentityAgent none`;
    host.clientConfig = account.write("ssh_config", clientConfig);
    host.authorizedKeys = `${userKey}.pub`;

    // Debian's sshd needs this directory when it runs as root, and only its service makes it.
    if (process.platform === "linux" && process.getuid() === 0)
      mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    const sshd = spawn("/usr/sbin/sshd", ["-D", "-e", "-f", account.write("sshd_config", serverConfig)], {
      env: {},
      stdio: ["ignore", "ignore", "pipe"],
    });
    host.stopSshd = () => sshd.kill();
    process.on("exit", host.stopSshd);
    sshd.stderr.on("data", (chunk) => {
      host.log += chunk;
    });
    await waitForText(() => host.log, "Server listening");
    host.network = await Network.to(host.port);
    return host;
  }

  /** The ssh command that runs `command` there. */
  ssh(command, { port = this.network.port, options = [] } = {}) {
    return ["ssh", "-F", this.clientConfig, "-p", `${port}`, ...options, "127.0.0.1", ...command];
  }

  /** Returns this host's entry for a hub's config.toml. */
  entry(name, route) {
    return formatHostEntry(name, this.ssh(["agentgrid", "bridge"], route));
  }

  /** Points `account` directly at the server that the bridge started, bypassing the hub, and returns it. */
  findServer() {
    this.account.url = readFileSync(join(this.account.state, "server.lock"), "utf8").trim();
    return this.account;
  }

  close() {
    process.off("exit", this.stopSshd);
    this.stopSshd();
    this.network.disconnect();
    this.network.server.close();
    this.account.close();
  }
}

export const formatHostEntry = (name, command) =>
  `[hosts.${JSON.stringify(name)}]\ncommand = ${JSON.stringify(command)}\n`;
