/** Where the page finds its data, below its own path. */
export const DATA_NAME = 'eureka-dashboard.json';
