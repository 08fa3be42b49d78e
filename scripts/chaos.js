import { bootstrap } from './bootstrap.js';

bootstrap();
await import('../test/chaos/main.js');
