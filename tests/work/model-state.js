// The model of model.spec.js. It runs no git command.
//
// A state maps each path to a version: `{ content, predecessors }`, where `content` is null for a deleted file and
// `predecessors` holds every content that the version replaced. No path has the same content twice, so a merge needs
// no merge base, and it is the same whether a version arrived by a merge or by a squash.

/** Returns `state` with `content` at `path`, as the successor of that path's version in it and in `otherStates`. */
export function setContent(state, path, content, otherStates = []) {
  const replacedVersions = [state, ...otherStates].flatMap((source) => source[path] ?? []);
  const predecessors = replacedVersions.flatMap((version) => [version.content, ...version.predecessors]);
  return { ...state, [path]: { content, predecessors: [...new Set(predecessors)] } };
}

/** Whether `version` is `otherVersion` or a successor of it. Either is undefined for a path that never existed. */
export function includesVersion(version, otherVersion) {
  if (otherVersion === undefined) return true;
  return version !== undefined && [version.content, ...version.predecessors].includes(otherVersion.content);
}

const listPaths = (...states) => [...new Set(states.flatMap(Object.keys))].sort();

/** Returns `{ merged, conflicts }`. A conflicting path keeps our version. */
export function mergeStates(ours, theirs) {
  const merged = { ...ours };
  const conflicts = [];
  for (const path of listPaths(ours, theirs)) {
    if (includesVersion(ours[path], theirs[path])) continue;
    if (includesVersion(theirs[path], ours[path])) merged[path] = theirs[path];
    else conflicts.push(path);
  }
  return { merged, conflicts };
}

/** Returns the content of each file that exists. */
export const getContents = (state) =>
  Object.fromEntries(
    Object.entries(state).flatMap(([path, { content }]) => (content === null ? [] : [[path, content]])),
  );

export function listChangedPaths(oldState, newState) {
  const [oldContents, newContents] = [oldState, newState].map(getContents);
  return listPaths(oldContents, newContents).filter((path) => oldContents[path] !== newContents[path]);
}
