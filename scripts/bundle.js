import { readFileSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { filesUnder, inRoot } from './checkout.js';

/**
 * What the workflows import from other folders. It is stateless, so a worker evaluates it once, with its
 * libraries, and all runs share it.
 */
function statelessModules() {
  const imported = filesUnder('dist/workflows', '.js').flatMap((file) =>
    [...readFileSync(inRoot(file), 'utf8').matchAll(/ from '(\.\.\/[^']+)'/g)].map(([, specifier]) =>
      resolve(dirname(inRoot(file)), specifier),
    ),
  );
  return imported.filter((path) => !path.startsWith(inRoot('dist/workflows') + sep));
}

/** Each read of a global in Node's sandbox is a call into C++. These are the busy ones that the SDK leaves alone. */
const LOCAL_GLOBALS =
  'const { Array, JSON, Map, Math, Number, Object, Promise, Reflect, Set, String, Symbol } = globalThis;';

/** Bundles the compiled workflow code for Temporal's sandbox. */
export async function bundleWorkflows() {
  let files;
  const noteFiles = (compiler) =>
    compiler.hooks.done.tap('fermata', ({ compilation }) => (files = new Set(compilation.fileDependencies)));

  const localiseGlobals = (compiler) =>
    new compiler.webpack.BannerPlugin({ banner: LOCAL_GLOBALS, raw: true }).apply(compiler);

  const { code } = await bundleWorkflowCode({
    workflowsPath: inRoot('dist/workflows/index.js'),
    preloadModules: [...statelessModules(), inRoot('scripts/seal-preloaded.cjs')],
    logger: new DefaultLogger('ERROR'),
    webpackConfigHook: (config) => ({
      ...config,
      context: inRoot('.'),
      // A worker parses the source map whenever it starts, so it maps lines only and holds no sources.
      devtool: 'inline-nosources-cheap-source-map',
      module: { ...config.module, rules: [] },
      output: { ...config.output, devtoolModuleFilenameTemplate: '[resource-path]' },
      plugins: [...config.plugins, noteFiles, localiseGlobals],
    }),
  });
  return { code, files };
}
