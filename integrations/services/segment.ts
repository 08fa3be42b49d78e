/** Whether text stays one path segment once encoded, even for a server that decodes it more than once. */
export function isPlainSegment(text: string): boolean {
  return !/^\s*\.{0,2}\s*$|^\.\.?;|[/\\?#\p{Cc}\p{Cs}]|\$\{|%(2[35ef]|3f|5c|00)/iu.test(text);
}
