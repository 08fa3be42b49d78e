import { useEffect, useState, useSyncExternalStore } from 'react';
import { useSearchParams } from 'wouter';

let now = Date.now();
const clock = new EventTarget();
setInterval(() => {
  now = Date.now();
  clock.dispatchEvent(new Event('tick'));
}, 1000);

function onTick(listener: () => void) {
  clock.addEventListener('tick', listener);
  return () => clock.removeEventListener('tick', listener);
}

/** The time, to the second. */
export const useNow = () => useSyncExternalStore(onTick, () => now);

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value, delayMs = 250): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

/** A filter that is kept in the address, so that a view can be shared. Empty stands for none. */
export function useFilter<Value extends string = string>(name: string) {
  const [params, setParams] = useSearchParams();
  function set(value: Value | '') {
    const next = new URLSearchParams(params);
    if (value === '') next.delete(name);
    else next.set(name, value);
    setParams(next, { replace: true });
  }
  return [(params.get(name) ?? '') as Value | '', set] as const;
}
