// The SDK's workflow thread, without the hook that takes a stack trace for every promise. That hook serves only the
// `__stack_trace` query, and costs an interpreter several times its own work (temporalio/sdk-typescript#1587).
import { globalHandlers } from '@temporalio/worker/lib/workflow/vm-shared';

Object.assign(globalHandlers, { setPromiseHook() {} });
await import('@temporalio/worker/lib/workflow/workflow-worker-thread');
