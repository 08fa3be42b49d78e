import { requirePrograms } from '../../scripts/programs.js';
import setUpSuite from '../support/global-setup.js';

export default function setUp(config) {
  requirePrograms('initdb', 'weed');
  return setUpSuite(config);
}
