// A mock of the part of GitHub's GraphQL API that `gh pr` uses. gh reaches it as the HTTP proxy for github.localhost.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/** The one host that gh addresses without TLS. */
const HOST = "github.localhost";
const TOKEN = "gho_dummy";

export class MockGitHub {
  /** Each is `{ repository, base, headOwner, head, title, body, state, url }`. */
  pullRequests = [];
  /** Requests that the mock does not implement. */
  unexpectedRequests = [];
  isTokenExpired = false;
  /** While set, requests get no response and are added to `hangingResponses`. */
  isHanging = false;
  hangingResponses = [];
  #grid;
  #server = createServer((request, response) => {
    this.#handleRequest(request, response).catch((error) => response.destroy(error));
  });

  /** Signs gh in as `me`. Call it before `grid.serve()`, since it changes `grid.env`. */
  static async start(grid) {
    const github = new MockGitHub();
    github.#grid = grid;
    await once(github.#server.listen(0, "127.0.0.1"), "listening");
    Object.assign(grid.env, {
      HTTP_PROXY: `http://127.0.0.1:${github.#server.address().port}`,
      // The entry `localhost` would match HOST too.
      NO_PROXY: "127.0.0.1",
      GH_NO_UPDATE_NOTIFIER: "1",
      DO_NOT_TRACK: "1",
    });
    grid.write(".config/gh/config.yml", 'version: "1"\n');
    grid.write(".config/gh/hosts.yml", `${HOST}:\n  user: me\n  oauth_token: ${TOKEN}\n`);
    grid.git(["config", "--global", `url.${join(grid.home, "github")}/.insteadOf`, `http://${HOST}/`]);
    return github;
  }

  /** Creates `repository`, such as `team/demo`, as a copy of the grid's repository, and returns its URL. */
  createRepository(repository) {
    this.#grid.git(["clone", "--quiet", "--bare", ".", this.getGitDirectory(repository)]);
    return `http://${HOST}/${repository}.git`;
  }

  getGitDirectory(repository) {
    return join(this.#grid.home, "github", `${repository}.git`);
  }

  /** Returns the commit of each ref, by its short name. */
  listRefs(repository) {
    const format = "--format=%(refname:short) %(objectname)";
    const lines = this.#grid.git(["for-each-ref", format], this.getGitDirectory(repository)).split("\n");
    return Object.fromEntries(lines.map((line) => line.split(" ")));
  }

  addPullRequest(fields) {
    const number = this.pullRequests.length + 1;
    const pullRequest = { number, state: "OPEN", url: `http://${HOST}/${fields.repository}/pull/${number}`, ...fields };
    this.pullRequests.push(pullRequest);
    return pullRequest;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #handleRequest(request, response) {
    const respond = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const { query, variables } = request.url === `http://api.${HOST}/graphql` ? await json(request) : {};
    if (this.isHanging) return this.hangingResponses.push(response);
    if (this.isTokenExpired || !request.headers.authorization?.endsWith(` ${TOKEN}`)) {
      return respond(401, { message: "Bad credentials" });
    }
    switch (query?.match(/(?:query|mutation) (\w+)/)?.[1]) {
      case "RepositoryInfo":
        return respond(200, { data: { repository: describeRepository(variables) } });
      case "PullRequestList":
      case "PullRequestForBranch":
        return respond(200, { data: { repository: { pullRequests: this.#listPullRequests(variables) } } });
      case "PullRequestCreate":
        return respond(200, this.#createPullRequest(variables.input));
      default:
        this.unexpectedRequests.push(`${request.method} ${request.url} ${query ?? ""}`);
        return respond(404, { message: "Not Found" });
    }
  }

  /** As on GitHub, the head filter is a branch name, and matches that branch in every fork. */
  #listPullRequests({ owner, repo, headBranch, headRefName, baseBranch, state, states, limit }) {
    const matches = this.pullRequests.filter(
      (candidate) =>
        candidate.repository === `${owner}/${repo}` &&
        candidate.head === (headBranch ?? headRefName ?? candidate.head) &&
        candidate.base === (baseBranch ?? candidate.base) &&
        (state ?? states ?? [candidate.state]).includes(candidate.state),
    );
    const nodes = matches.toReversed().slice(0, limit).map(describePullRequest);
    return { totalCount: matches.length, nodes, pageInfo: { hasNextPage: false } };
  }

  #createPullRequest({ repositoryId: repository, baseRefName: base, headRefName, title, body }) {
    const [owner, name] = repository.split("/");
    const [head, headOwner = owner] = headRefName.split(":").toReversed();
    if (!this.listRefs(repository)[base] || !this.listRefs(`${headOwner}/${name}`)[head]) {
      return buildError(`${base} or ${headOwner}:${head} is not a branch.`);
    }
    const { nodes } = this.#listPullRequests({
      owner,
      repo: name,
      headBranch: head,
      baseBranch: base,
      state: ["OPEN"],
    });
    if (nodes.some((node) => node.headRepositoryOwner.login === headOwner)) {
      return buildError(`A pull request already exists for ${headOwner}:${head}.`);
    }
    const { url } = this.addPullRequest({ repository, base, headOwner, head, title, body });
    return { data: { createPullRequest: { pullRequest: { id: url, url } } } };
  }
}

const buildError = (message) => ({ errors: [{ type: "UNPROCESSABLE", message }] });

const describeRepository = ({ owner, name }) => ({
  id: `${owner}/${name}`,
  name,
  owner: { login: owner },
  viewerPermission: "WRITE",
  defaultBranchRef: { name: "main" },
});

const describePullRequest = ({ repository, base, headOwner, head, number, state, title, url }) => ({
  id: url,
  number,
  state,
  title,
  url,
  baseRefName: base,
  headRefName: head,
  headRepository: { name: repository.split("/")[1] },
  headRepositoryOwner: { login: headOwner },
  isCrossRepository: headOwner !== repository.split("/")[0],
});
