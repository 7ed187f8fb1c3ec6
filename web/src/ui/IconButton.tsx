import type { LucideIcon } from "lucide-preact";
import type { ButtonHTMLAttributes } from "preact";

interface Props extends ButtonHTMLAttributes {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, class: className = "", ...rest }: Props) {
  return (
    <button type="button" class={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
