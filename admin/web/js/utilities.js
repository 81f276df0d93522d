// General functions that know nothing of the page.

export function groupBy(items, getKey) {
  const groups = new Map();
  for (const item of items) groups.get(getKey(item))?.push(item) ?? groups.set(getKey(item), [item]);
  return groups;
}

// debounce returns a function that calls fn 150 ms after its last call.
export function debounce(fn) {
  let timer;
  return () => { clearTimeout(timer); timer = setTimeout(fn, 150); };
}
