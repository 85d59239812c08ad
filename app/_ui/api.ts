import { MutationCache, QueryClient, type QueryKey } from "@tanstack/react-query";
import { createTRPCClient, httpLink, isTRPCClientError, type TRPCLink } from "@trpc/client";
import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import { tap } from "@trpc/server/observable";
import { createTRPCOptionsProxy } from "@trpc/tanstack-react-query";
import { toast } from "sonner";
import type { FieldProblem } from "#server/platform/base/errors.ts";
import type { AppRouter } from "#server/api/routes.ts";
import { messageInWords } from "./problem-words.ts";

export type Inputs = inferRouterInputs<AppRouter>;
export type Outputs = inferRouterOutputs<AppRouter>;

export interface Failure {
  /** A `BelfryError`'s code, if the server answered with one. */
  code?: string;
  message: string;
  details: FieldProblem[];
}

export function failureOf(error: unknown): Failure {
  if (!isTRPCClientError<AppRouter>(error)) {
    return { message: error instanceof Error ? error.message : String(error), details: [] };
  }
  if (!error.data) return { message: "Belfry cannot be reached. Check your connection.", details: [] };
  const { code, details = [] } = error.data;
  if (code === "unauthorized")
    return { code, message: "Your session had ended. Once you are signed in, try again.", details };
  return { code, message: messageInWords(error.message, details), details };
}

export function goToSignIn(): void {
  const here = location.pathname + location.search;
  location.replace(here === "/" ? "/sign-in" : `/sign-in?next=${encodeURIComponent(here)}`);
}

/** Fetches again whatever is on screen. Forms and mutations do this themselves. */
export function refresh(): void {
  void queryClient.invalidateQueries();
}

declare module "@tanstack/react-query" {
  interface Register {
    /** For a mutation that deletes what is on screen, which would answer 404 if it were fetched again. */
    mutationMeta: { refreshOnly?: QueryKey };
  }
}

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 2 && [undefined, "unavailable"].includes(failureOf(error).code),
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onSuccess(_data, _input, _result, mutation) {
      const queryKey = mutation.meta?.refreshOnly;
      // A list that was seen earlier still has the deleted row, and would ask about it.
      if (queryKey) queryClient.removeQueries({ queryKey, type: "inactive" });
      void queryClient.invalidateQueries({ queryKey });
    },
    onError(error, _input, _result, mutation) {
      const { code, message } = failureOf(error);
      if (!mutation.options.onError) toast.error(message);
      // The page offered something that a colleague has already done or removed, and must not go on offering it.
      if (code === "not_found" || code === "conflict") refresh();
    },
  }),
});

/** Says "ended" when a call finds nobody signed in, and "alive" when one is answered. */
export const session = new EventTarget();

const watchAnswers: TRPCLink<AppRouter> =
  () =>
  ({ op, next }) =>
    next(op).pipe(
      tap({
        next: () => session.dispatchEvent(new Event("alive")),
        error({ data }) {
          if (data?.code === "unauthorized") session.dispatchEvent(new Event("ended"));
          // Whoever was overtaken must see what overtook them.
          if (data?.current) refresh();
        },
      }),
    );

/** Calls a procedure directly, as a form's submit handler does: `await api.settings.update.mutate(values)`. */
export const api = createTRPCClient<AppRouter>({
  links: [watchAnswers, httpLink({ url: "/api/trpc", methodOverride: "POST" })],
});

/** Options for React Query: `useQuery(trpc.settings.get.queryOptions())`. */
export const trpc = createTRPCOptionsProxy<AppRouter>({ client: api, queryClient });
