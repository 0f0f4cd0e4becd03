export async function start(root) {}
