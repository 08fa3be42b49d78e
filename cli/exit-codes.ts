export const EXIT = { done: 0, failed: 1, invalid: 2, waiting: 3, interrupted: 130 } as const;
