// Shell sessions, the quickest kind to start.

/** Starts a shell session and waits for its prompt. */
export async function startShell(grid, fields) {
  const session = await grid.start(fields);
  await grid.waitForText(session, /^\$/m);
  return session;
}

let commandCount = 0;

/** Types a command into a shell session and waits for it to succeed. */
export async function runInShell(grid, session, command) {
  const number = ++commandCount;
  await grid.type(session, `${command}; echo "end-${number}:$?"\r`);
  const ended = new RegExp(`end-${number}:(\\d+)`);
  const screen = await grid.waitForText(session, ended);
  if (screen.match(ended)[1] !== "0") throw new Error(`The command failed:\n${screen}`);
}
