// The symmetric objects with their traffic, and the pictures of the strided calls.

const OBJECTS_SHOWN = 10, SITES_SHOWN = 4, PICTURES_SHOWN = 6;

function objectUsers({sites}, timeline) {
  const links = sites.slice(0, SITES_SHOWN).map((site, index) => [index > 0 && ", ", siteLink(site, timeline)]);
  return [links, sites.length > SITES_SHOWN && ` and ${sites.length - SITES_SHOWN} more`];
}

function showObjects(report, timeline) {
  const traffic = object => object.read + object.written;
  const objects = report.objects.filter(object => object.calls)
    .sort((one, other) => traffic(other) - traffic(one) || other.calls - one.calls);
  if (!objects.length) {
    byId("objects").append(element("p", "No call reached a symmetric object."));
    return;
  }
  byId("objects").append(listing([
    ["Object", object => [element("code", element("strong", object.name)), " ", element("span.note", object.origin)]],
    ["Size", object => orDash(object.size, formatBytes), "number"],
    ["Calls", object => formatCount(object.calls), "number"],
    ["Read", object => orDash(object.read, formatBytes), "number"],
    ["Written", object => orDash(object.written, formatBytes), "number"],
    ["Used at", object => objectUsers(object, timeline)],
  ], objects, OBJECTS_SHOWN));

  // One for each line. The others are a click away, on the timeline.
  const examples = report.sites.map(site => report.shapes.find(shape => shape.site === site));
  for (const shape of examples.filter(Boolean).slice(0, PICTURES_SHOWN)) {
    const heading = element("h3", `${shape.site.routine} `, siteLink(shape.site, timeline));
    byId("objects").append(stridePicture(shape, heading));
  }
}
