export default () => globalThis.tearDownSuite();
