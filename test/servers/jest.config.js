// The tests that need PostgreSQL and SeaweedFS.
import suite from '../../jest.config.js';

export default {
  ...suite,
  rootDir: '../..',
  testMatch: ['**/*.servers.ts'],
  globalSetup: '<rootDir>/test/servers/global-setup.js',
};
