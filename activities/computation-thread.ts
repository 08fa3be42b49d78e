import { parentPort, workerData } from 'node:worker_threads';
import { compileRegex } from '../language/regex.js';
import { applyTransform } from '../language/transform/transform.js';
import type { RequestOf } from '../schemas/calls.js';

const request = workerData as RequestOf<'transform'> | RequestOf<'matchRegex'>;

parentPort?.postMessage(
  'pattern' in request
    ? compileRegex(request.pattern).test(request.input)
    : applyTransform(request.input, request.parameters),
);
