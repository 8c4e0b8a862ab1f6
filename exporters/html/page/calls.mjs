// Trees of calls, as a flame graph draws them. A call has its function's fields, a `caller`, `callees`
// and a `total` weight.

export const owners = { user: 0, dependency: 1, runtime: 2 };

export const unpackFunctions = ({ files, functions }) =>
  functions.map(([name, file, line, owner, native], id) => ({ id, name, file: files[file], line, owner, native: native === 1 }));

export const rootCall = () => ({ name: 'all', owner: owners.runtime, total: 0, callees: [] });

export function addCallee(caller, func, total = 0) {
  caller.callees.push({ ...func, caller, total, callees: [] });
  return caller.callees.at(-1);
}

export const selfOf = (call) => call.callees.reduce((rest, callee) => rest - callee.total, call.total);

/** A finding's tree, from three numbers a call: the place of its caller, its function and its total. */
export function unpackCalls(numbers, functions) {
  const calls = [rootCall()];
  for (let index = 0; index < numbers.length; index += 3) {
    const [place, id, total] = numbers.slice(index, index + 3);
    calls.push(addCallee(calls[place], functions[id], total));
    if (place === 0) calls[0].total += total;
  }
  return calls[0];
}

const holdsTheProgram = (call) => call.owner !== owners.runtime || call.callees.some(holdsTheProgram);

/** The outermost calls that are the runtime's way to the program, and the same in every sample. */
export function trunkOf(root) {
  const isPassage = (call) => call.callees.length === 1 && selfOf(call) === 0;
  const trunk = [];
  for (let call = root; isPassage(call) && isPassage(call.callees[0]) && call.callees[0].owner === owners.runtime; )
    trunk.push((call = call.callees[0]));
  return holdsTheProgram(root) ? trunk : [];
}

/** Joins the trunk to the root. */
export function foldTrunk(root, trunk) {
  root.callees = trunk.at(-1).callees;
  for (const call of root.callees) call.caller = root;
}
