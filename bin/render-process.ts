// The entry point of the process that does slow work on templates: a worker's slow messages, or the web process's
// large builds and slow previews. It ends with the process that started it.
import { answerParent } from "#server/platform/base/subprocess.ts";
import { perform } from "#server/content/rendering/tasks.ts";

answerParent(perform);
