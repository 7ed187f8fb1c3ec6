import { InlineCodeText } from "./InlineCodeText";

/** Matches code first, since it may contain other markup. Asterisks within a word, path or glob are not markup. */
const MARKUP = /(```.*?(?:```|$)|`[^`\n]+`)|(?<![\w/*])\*\*(?![\s/*.])([^*\n]*[^*\s])\*\*|(?<![^\n])#{1,6} ([^\n]+)/s;

/** Renders code, bold text and headings in an agent's text. All other Markdown, including links, stays literal. */
export function Markdown({ text }: { text: string }) {
  // `split` returns groups of four: plain text, code, bold text, and a heading.
  return (
    <>
      {text.split(MARKUP).map((part, index) => {
        if (!part) return null;
        const inlineText = <InlineCodeText key={index} text={part} />;
        return index % 4 > 1 ? <strong key={index}>{inlineText}</strong> : inlineText;
      })}
    </>
  );
}
