import { ThemeProvider } from "next-themes";
import { headers } from "next/headers";
import type { ReactNode } from "react";

/** Its script sets light or dark before the first paint, and so needs the nonce from `server/api/http/pages.ts`. */
export async function Theme({ children }: { children: ReactNode }): Promise<ReactNode> {
  const nonce = (await headers()).get("x-belfry-nonce") ?? undefined;
  return (
    <ThemeProvider attribute="class" disableTransitionOnChange nonce={nonce}>
      {children}
    </ThemeProvider>
  );
}
