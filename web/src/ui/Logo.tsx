export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 16 16" aria-hidden="true">
      <rect width="7" height="7" rx="2" />
      <rect width="7" height="7" rx="2" x="9" />
      <rect width="7" height="7" rx="2" y="9" />
      <rect width="7" height="7" rx="2" x="9" y="9" opacity="0.35" />
    </svg>
  );
}
