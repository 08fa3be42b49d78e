import { parentPort, workerData } from 'node:worker_threads';
import { compileRegex } from '../language/regex.js';
import { applyTransform } from '../language/transform/transform.js';
import { compute } from '../language/typed/compute.js';
import type { RequestOf } from '../schemas/calls.js';

const request = workerData as RequestOf<'transform' | 'matchRegex' | 'compute'>;

if ('formula' in request) parentPort?.postMessage(compute(request));
else if ('pattern' in request) parentPort?.postMessage(compileRegex(request.pattern).test(request.input));
else parentPort?.postMessage(applyTransform(request.input, request.parameters));
