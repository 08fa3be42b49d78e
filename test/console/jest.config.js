// The tests that drive the built console in Chromium.
import suite from '../../jest.config.js';

export default { ...suite, rootDir: '../..', testMatch: ['**/*.browser.ts'] };
