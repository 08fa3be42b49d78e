// The tests that need PostgreSQL (`initdb`, `postgres`) and SeaweedFS (`weed`) on PATH.
import suite from '../../jest.config.js';

export default { ...suite, rootDir: '../..', testMatch: ['**/*.servers.ts'] };
