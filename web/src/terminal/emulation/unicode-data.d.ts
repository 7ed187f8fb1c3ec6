declare module "regenerate-unicode-properties/*" {
  const property: { characters: { contains(codePoint: number): boolean } };
  export default property;
}
