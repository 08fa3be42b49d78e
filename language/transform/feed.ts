import { parseXml, XmlDocumentType, XmlElement, XmlError } from '@rgrove/parse-xml';
import { TransformError } from './error.js';
import { readInstant } from './instant.js';
import { optional, type OpParameters } from './parameters.js';

export function extractFeedItems(input: string, parameters: OpParameters): string {
  try {
    const items = readFeed(input).map((item) => ({
      source_id: optional(parameters, 'source_id') ?? '',
      source_url: optional(parameters, 'source_url') ?? '',
      ...item,
    }));
    return JSON.stringify(items, null, 2);
  } catch (error) {
    if (error instanceof XmlError) throw new TransformError(`the input is not XML: ${error.message.split('\n')[0]}`);
    // The XML parser recurses, and has no depth limit of its own.
    if (error instanceof RangeError) throw new TransformError('the XML is nested too deeply');
    throw error;
  }
}

function readFeed(xml: string) {
  const { root, children } = parseXml(xml.trimStart(), { preserveDocumentType: true });
  if (children.some((node) => node instanceof XmlDocumentType)) throw new TransformError('XML with a DTD is refused');
  if (root === null) return [];
  if (localName(root) === 'feed') return childrenNamed(root, 'entry').map(atomEntry);
  // RSS 1.0 puts its items beside the channel.
  return [...childrenNamed(root, 'channel'), root].flatMap((parent) => childrenNamed(parent, 'item')).map(rssItem);
}

function rssItem(item: XmlElement) {
  const link = childText(item, 'link');
  return {
    id: childText(item, 'guid') || link,
    title: childText(item, 'title'),
    link,
    published_at: readInstant(childText(item, 'pubdate', 'published', 'updated', 'date')) ?? '',
    summary: childText(item, 'description', 'summary'),
  };
}

function atomEntry(entry: XmlElement) {
  const alternate = childrenNamed(entry, 'link').find(
    ({ attributes }) => (attributes.rel || 'alternate').toLowerCase() === 'alternate',
  );
  const link = (alternate?.attributes.href ?? alternate?.text ?? '').trim();
  return {
    id: childText(entry, 'id') || link,
    title: childText(entry, 'title'),
    link,
    published_at: readInstant(childText(entry, 'published', 'updated')) ?? '',
    summary: childText(entry, 'summary', 'content'),
  };
}

function localName({ name }: XmlElement): string {
  return name.slice(name.indexOf(':') + 1).toLowerCase();
}

function childrenNamed(parent: XmlElement, name: string): XmlElement[] {
  return parent.children.filter((child) => child instanceof XmlElement).filter((child) => localName(child) === name);
}

/** The first text under any of the names. Empty elements are passed over, such as `atom:link` before RSS's `link`. */
function childText(parent: XmlElement, ...names: string[]): string {
  const texts = names.flatMap((name) => childrenNamed(parent, name)).map((child) => child.text.trim());
  return texts.find((text) => text !== '') ?? '';
}
