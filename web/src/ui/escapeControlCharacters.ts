/** Replaces control and bidi characters, which could hide or reorder text under approval, with `<U+XXXX>`. */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    /(?!\t|\r?\n)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}
