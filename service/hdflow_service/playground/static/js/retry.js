// A file that failed to load is not fetched again until the page is, so the page reloads itself, once.

const RELOAD_AFTER_MS = 1000;

function retry({ target }) {
  if (!target.matches?.("script, link[rel=stylesheet]")) return;
  const [{ type }] = performance.getEntriesByType("navigation");
  setTimeout(() => {
    if (type !== "reload") return location.reload();
    document.getElementById("refusal").textContent = "The page did not load in full. Reload it.";
  }, RELOAD_AFTER_MS);
}

addEventListener("error", retry, true);
