import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn.ts";
import { type Tone, toneTint } from "./tones.ts";

const icons = {
  neutral: Info,
  info: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

interface NoticeProps extends Omit<ComponentProps<"div">, "title"> {
  tone?: Tone;
  title?: ReactNode;
  action?: ReactNode;
}

export function Notice({
  tone = "info",
  title,
  action,
  className,
  children,
  ...props
}: NoticeProps): ReactNode {
  const Icon = icons[tone];
  return (
    <div
      className={cn(
        "flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg border border-current/15 px-3.5 py-2.5",
        toneTint[tone],
        className,
      )}
      {...props}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2.5">
        <Icon className="mt-0.5" />
        <div className="min-w-0 wrap-anywhere text-ink">
          {title && <p className="font-medium">{title}</p>}
          {children}
        </div>
      </div>
      {action}
    </div>
  );
}

/** A list inside a notice. */
export function Sentences({ items, label }: { items: string[]; label?: string }): ReactNode {
  if (items.length === 0) return null;
  return (
    <ul aria-label={label} className="mt-1 list-disc pl-4">
      {items.map((sentence, index) => (
        <li key={index}>{sentence}</li>
      ))}
    </ul>
  );
}
