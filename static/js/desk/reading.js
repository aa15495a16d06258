// How long each proposal has been on screen. The insights use it to find signs of rubber-stamping.
const seconds = new Map();
let current = null;
let since = null;

function settle() {
  if (current && since !== null) seconds.set(current, (seconds.get(current) ?? 0) + (performance.now() - since) / 1000);
  since = document.hidden ? null : performance.now();
}

export function startReading(id) {
  settle();
  current = id;
}

export function secondsRead(id) {
  settle();
  return (seconds.get(id) ?? 0).toFixed(1);
}

document.addEventListener("visibilitychange", settle);
