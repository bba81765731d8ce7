import { defineTool } from '@deepseek-ai/dsh-tools';
export const name = '__ROW__';
export const inject = ['tools'];
export function apply(ctx) {
    ctx.tools.register(defineTool({
        name: '__TOOL__',
        description: 'Greet someone by name.',
        parameters: {
            name: { type: 'string', required: true, description: 'Who to greet' },
        },
        output: {
            schema: { type: 'string' },
            render: (_args, greeting) => [{ type: 'text', text: greeting }],
        },
        async execute(args) {
            return `Hello, ${args.name}!`;
        },
    }));
}
