// The loop's own names, in plain words. Some names, such as "timers", are both a phase and a queue.

const phases = {
  startup: 'loading the program',
  timers: 'timer callbacks',
  pending: 'deferred I/O callbacks',
  idle: 'idle handles, not sleep',
  prepare: 'hooks before the poll',
  poll: 'I/O callbacks',
  poll_wait: 'asleep, waiting for work',
  check: 'setImmediate callbacks',
  close: 'close callbacks',
  outside: 'after the loop returned',
  'not polling': 'held, in an unknown phase',
};

const queues = {
  next_tick: 'process.nextTick callbacks',
  microtask: 'promise callbacks',
  immediate: 'setImmediate callbacks',
  timers: 'timers that are set',
  pending: 'deferred I/O callbacks',
  closing: 'handles being closed',
  active_requests: 'libuv operations in flight',
  ready: 'callbacks ready to run',
  tasks: 'tasks that are not done',
};

const latencies = {
  'iteration busy': 'work in one turn of the loop',
  'timer delay': 'how late timers fired',
  'tick drains': 'runs of nextTick and promise callbacks',
};

const glosses = new Map(Object.entries({ phase: phases, queue: queues, latency: latencies })
  .map(([topic, words]) => [topic, new Map(Object.entries(words))]));

export const queueNames = Object.keys(queues);
export const glossOf = (topic, name) => glosses.get(topic)?.get(name) ?? '';
export const glossed = (topic, name) => (glossOf(topic, name) ? `${name} (${glossOf(topic, name)})` : name);
