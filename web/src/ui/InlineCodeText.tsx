/** Text in which backticks mark code. Within a fenced block they are part of the code, and stay. */
export function InlineCodeText({ text }: { text: string }) {
  // `split` returns groups of three: plain text, a fenced block, and inline code.
  const parts = text.split(/(```.*?(?:```|$))|`([^`\n]+)`/s);
  return <>{parts.map((part, index) => (part && index % 3 === 2 ? <code key={index}>{part}</code> : part))}</>;
}
