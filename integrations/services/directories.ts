import type { Config } from '../../schemas/config.js';
import { builtInDirectory } from './built-in.js';
import type { Access, Directory } from './directory.js';
import { nyxidDirectory } from './nyxid.js';

const isOpenTo = ({ scope }: Access, { scopes }: { scopes?: string[] }) => scopes?.includes(scope) ?? true;

/** The back ends that a caller may use, the built-in one first. */
export function directoriesOf(config: Config, access: Access): [Directory, Directory?] {
  const services = config.services.filter((service) => isOpenTo(access, service));
  const builtIn = builtInDirectory(services, config.baseDir);
  return config.nyxid && isOpenTo(access, config.nyxid)
    ? [builtIn, nyxidDirectory(config.nyxid, config.baseDir, access)]
    : [builtIn];
}

/** An id under `services` is never asked of the broker. */
export function directoryOf(config: Config, access: Access, serviceId: string): Directory {
  const [builtIn, broker = builtIn] = directoriesOf(config, access);
  return config.services.some(({ id }) => id === serviceId) ? builtIn : broker;
}
