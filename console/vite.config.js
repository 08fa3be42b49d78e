import { defineConfig } from 'vite';

export default defineConfig({
  // The gateway gives each page a base, so the console works under any path.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The style sheets use light-dark() and nesting.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    // The licences of the bundled libraries ask for their notices to go with them.
    license: { fileName: 'licenses.md' },
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
    rollupOptions: {
      // Libraries mark modules "use client" for server rendering, which the console does not use.
      onwarn: (warning, warn) => (warning.code === 'MODULE_LEVEL_DIRECTIVE' ? undefined : warn(warning)),
    },
  },
});
