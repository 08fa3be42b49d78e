import circus from 'jest-circus/runner';

/**
 * Jest refuses `import()` from the end of one test to the start of the next, even while a concurrent test goes on.
 * A worker in the test's process loads modules when it first needs them, so it would fail by chance.
 */
export default function (globalConfig, config, environment, runtime, ...rest) {
  runtime.leaveTestCode = () => {};
  return circus.default(globalConfig, config, environment, runtime, ...rest);
}
