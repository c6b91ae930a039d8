// Starts the page. trace/build.mk joins the scripts of this folder, with this one last.

function showReport(report) {
  const timeline = new Timeline(report);
  showSummary(report, timeline);
  showScaling(report);
  showPath(report, timeline);
  showLines(report, timeline);
  showBalance(report);
  showObjects(report, timeline);
  showMatrix(report);
}

showReport(readReport(byId("data").textContent));
