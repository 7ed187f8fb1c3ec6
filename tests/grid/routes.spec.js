// Every route in the route table, so that a new one is walked without being listed here.
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "../support/index.js";
import { readRoutePaths, readRouteTable } from "../support/routes.js";

/** Their secret comes in the body or the first message; auth.spec.js tries those. */
const WITHOUT_HEADER = ["/sign-in", "/stream"];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** Sends the path and the headers as they are, which `fetch` would not. */
async function sendRequest(grid, method, path, headers) {
  const [response] = await once(request(grid.url, { method, path, headers }).end(), "response");
  return { status: response.statusCode, body: await text(response) };
}

const buildAuthHeaders = (token) => ({ authorization: `Bearer ${token}` });

test("every route refuses a missing or wrong token, a foreign Host and a foreign Origin", async ({ grid }) => {
  const session = await grid.start();
  const valid = buildAuthHeaders(grid.token);
  const wrongTokens = [
    {},
    buildAuthHeaders(""),
    buildAuthHeaders(grid.token.slice(0, -1)),
    buildAuthHeaders(`${grid.token}0`),
  ];
  const foreign = [
    { host: `elsewhere.example:${grid.port}` },
    { origin: "http://elsewhere.example" },
    { origin: "null" },
  ];
  const routes = readRoutePaths();
  expect(routes).toEqual(expect.arrayContaining([...WITHOUT_HEADER, "/sessions/{id}/land"]));

  for (const route of routes) {
    const path = `/api${route.replace(/\{[^}]*\}/g, session.id)}`;
    expect((await sendRequest(grid, "OPTIONS", path, valid)).body, `${path} is served`).not.toContain("no such route");
    for (const method of METHODS) {
      const expectStatus = async (headers, status) => {
        const answer = await sendRequest(grid, method, `${path}?token=${grid.token}`, headers);
        if (answer.status !== status)
          throw new Error(`${method} ${route} with ${Object.keys(headers)}: ${answer.status}`);
      };
      for (const headers of foreign) await expectStatus({ ...valid, ...headers }, 403);
      for (const headers of WITHOUT_HEADER.includes(route) ? [] : wrongTokens) await expectStatus(headers, 401);
    }
  }
  expect(await grid.sessions()).toMatchObject([{ id: session.id, live: true }]);
});

/** Calls every route with `callerId` and returns the rows that respond with 403, each with its message. */
async function listForbiddenRoutes(grid, callerId) {
  const headers = { ...buildAuthHeaders(grid.token), "agentgrid-caller": callerId };
  const forbiddenRoutes = [];
  for (const route of readRouteTable()) {
    const path = `/api${route.path.replace(/\{[^}]*\}/g, "missing")}`;
    const { status, body } = await sendRequest(grid, route.method, path, headers);
    if (status === 403) forbiddenRoutes.push({ ...route, message: JSON.parse(body).message });
  }
  return forbiddenRoutes;
}

test("an agent is refused exactly the human-only routes", async ({ grid }) => {
  const agent = await grid.start({ agent: "codex", permission_mode: "full-access" });
  const forbiddenRoutes = await listForbiddenRoutes(grid, agent.id);
  const humanRoutes = readRouteTable().filter(({ permission }) => permission === "human");
  expect(forbiddenRoutes).toEqual(
    humanRoutes.map((route) => ({ ...route, message: `an agent cannot ${route.action}; a person has to` })),
  );
  const accessRoutes = readRouteTable().filter(({ path }) =>
    /^\/(sign-in|pairings|devices|token|push|stream)|\/(answer|input|land)$/.test(path),
  );
  expect(humanRoutes).toEqual(expect.arrayContaining(accessRoutes));
});

test("an unknown caller id can only read", async ({ grid }) => {
  const shell = await grid.start();
  const message = expect.stringContaining("AGENTGRID_SESSION names no session");
  const expectedRoutes = readRouteTable()
    .filter(({ method, permission }) => method !== "GET" || permission === "human")
    .map((route) => ({ ...route, message }));
  for (const callerId of ["removed", shell.name, shell.id.slice(0, -1)]) {
    expect(await listForbiddenRoutes(grid, callerId), callerId).toEqual(expectedRoutes);
  }
});

test("no path, id, key or name in a request leaves its directory", async ({ grid }) => {
  const session = await grid.start();
  const removed = await grid.start();
  await grid.api("DELETE", `/sessions/${removed.id}`);
  const secret = grid.write("secret.txt", "the content of a private file");
  const escapes = [secret, "../token", "../../token", "../../../home/secret.txt", `../removed/${removed.id}`, ".."];
  const expectRouteRejected = async (method, path) => {
    const { status, body } = await sendRequest(grid, method, path, buildAuthHeaders(grid.token));
    expect([400, 404, 405], `${method} ${path}`).toContain(status);
    expect(body).not.toMatch(new RegExp(`${grid.token}|private file`));
  };

  for (const path of escapes) {
    const encoded = encodeURIComponent(path);
    for (const page of [`/${path}`, `/assets/${path}`, `/assets/${encoded}`]) await expectRouteRejected("GET", page);
    for (const route of readRoutePaths().filter((route) => route.includes("{"))) {
      // The last parameter is the bad one.
      const filled = route.replace(/\{[^}]*\}(?=.*\{)/g, session.id).replace(/\{[^}]*\}/, encoded);
      for (const method of METHODS) await expectRouteRejected(method, `/api${filled}`);
    }
    for (const key of [encoded, Buffer.from(path).toString("hex"), Buffer.from(path).toString("base64url")]) {
      for (const part of ["diff", "content"]) {
        await expectRouteRejected("GET", `/api/sessions/${session.id}/changes/${part}?side=new&key=${key}`);
      }
    }
    const upload = await grid.api("POST", `/sessions/${session.id}/uploads?name=${encoded}`, Buffer.from("x"));
    expect(upload.path.replace(grid.state, "")).toMatch(
      new RegExp(`^/sessions/${session.id}/uploads/\\w+/\\w[\\w.]*$`),
    );
    expect((await grid.start({ name: path })).cwd.replace(grid.state, "")).toMatch(/^\/worktrees\/[\w-]+$/);
  }

  symlinkSync(secret, join(session.cwd, "link"));
  const [{ key }] = (await grid.api("GET", `/sessions/${session.id}/changes`)).files;
  for (const part of ["diff", "content", "patch"]) {
    const path = `/api/sessions/${session.id}/changes/${part}?side=new&key=${key}`;
    expect((await sendRequest(grid, "GET", path, buildAuthHeaders(grid.token))).body).not.toContain("private file");
  }
  expect(await grid.api("GET", "/removed")).toMatchObject([{ id: removed.id }]);
});
