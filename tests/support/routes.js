import { execFileSync } from "node:child_process";
import { BINARY } from "./grid.js";

/** The server's route table: `{ method, path, permission, action, requires_token_header }` for each row. */
export const readRouteTable = () => JSON.parse(execFileSync(BINARY, ["routes"], { env: {} }));

export const readRoutePaths = () => [...new Set(readRouteTable().map(({ path }) => path))];
