// The coloured log that every output burst prints.

const LEVELS = ["\x1b[32mINFO \x1b[0m", "\x1b[34mDEBUG\x1b[0m", "\x1b[33mWARN \x1b[0m", "\x1b[1;31mERROR\x1b[0m"];
const MODULES = ["http::router", "db::pool", "cache", "worker::queue", "auth::session"];
const MESSAGES = [
  "request finished with status 200 for /api/items",
  "connection returned to the pool after a query",
  "entry expired and was fetched again from upstream",
  "job picked up",
  "retrying after a timeout, attempt 2 of 5, backing off",
  "token refreshed for a client",
  "wrote a checkpoint and compacted three segments",
];

export function formatLogLine(number) {
  const time = new Date(number * 7).toISOString().slice(11, 23);
  const [level, module, message] = [LEVELS, MODULES, MESSAGES].map((choices) => choices[number % choices.length]);
  return `\x1b[2m${time}\x1b[0m ${level} \x1b[36m${module}\x1b[0m ${message} id=${number}\n`;
}

export function generateLog({ bytes = Infinity, lines = Infinity }) {
  const entries = [];
  for (let size = 0; size < bytes && entries.length < lines; size += entries.at(-1).length)
    entries.push(formatLogLine(entries.length));
  return entries.join("");
}
