import { z } from 'zod';

export const credentialSchema = z.string().min(1).describe('`env:NAME` or `file:PATH`, read each time it is used.');

export const httpUrlSchema = z.url({ protocol: /^https?$/, error: 'expected an http:// or https:// URL' });
