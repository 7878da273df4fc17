import { defineConfig } from 'nest-cloud-kubernetes';
import { z } from 'zod';

/** From the ConfigMap `provider`. An edit arrives without a restart, and one that breaks this schema is refused. */
export const Greeting = defineConfig('greeting', z.object({ text: z.string().min(1).default('Hello') }));
