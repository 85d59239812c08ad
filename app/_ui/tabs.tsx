"use client";

import Link from "next/link";
import { usePathname } from "next/navigation";
import { Tabs as Primitive } from "radix-ui";
import type { ReactNode } from "react";
import { cn } from "./cn.ts";
import { Page, type PageProps } from "./page-frame.tsx";
import { ShownWhole } from "./shown-whole.tsx";

const list = "flex flex-wrap gap-x-5 shadow-[inset_0_-1px_var(--color-line)]";
const tab = cn(
  "flex h-9 shrink-0 items-center gap-1.5 border-b-2 border-transparent font-medium text-muted -outline-offset-2 hover:text-ink",
  "aria-selected:border-accent aria-selected:text-ink aria-[current=page]:border-accent aria-[current=page]:text-ink",
);

interface TabsProps<Value extends string> {
  label: string;
  tabs: readonly { value: Value; label: ReactNode; content: ReactNode }[];
  /** Give both to keep the open tab yourself, in the URL say. */
  value?: Value;
  onChange?: (value: Value) => void;
  className?: string;
}

export function Tabs<Value extends string>({
  label,
  tabs,
  value,
  onChange,
  className,
}: TabsProps<Value>): ReactNode {
  return (
    <Primitive.Root
      value={value}
      defaultValue={tabs[0]?.value}
      onValueChange={(chosen) => onChange?.(chosen as Value)}
      className={cn("min-w-0", className)}
    >
      <Primitive.List aria-label={label} className={list}>
        {tabs.map((item) => (
          <Primitive.Trigger key={item.value} value={item.value} className={tab}>
            {item.label}
          </Primitive.Trigger>
        ))}
      </Primitive.List>
      {tabs.map((item) => (
        <Primitive.Content key={item.value} value={item.value} className="mt-4">
          {item.content}
        </Primitive.Content>
      ))}
    </Primitive.Root>
  );
}

interface TabbedPageProps extends PageProps {
  tabs: readonly { href: string; label: string; badge?: ReactNode }[];
}

/** A page whose tabs have addresses of their own. */
export function TabbedPage({ tabs, children, ...page }: TabbedPageProps): ReactNode {
  const pathname = usePathname();
  const open = tabs.find(({ href }) => href === pathname);
  return (
    <Page {...page} part={open?.label}>
      <nav aria-label={page.title} className={list}>
        {tabs.map((item) => (
          <Link
            key={item.href}
            href={item.href}
            aria-current={item === open ? "page" : undefined}
            className={tab}
          >
            {item.label} {item.badge}
          </Link>
        ))}
      </nav>
      <ShownWhole of={pathname}>{children}</ShownWhole>
    </Page>
  );
}
