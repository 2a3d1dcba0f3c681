//! How an area declares its requests, marks and defects.

use sessim_harness::Subject;

pub(crate) fn declare(
    mut subject: Subject,
    requests: &[(&str, &str)],
    marks: &[(&str, &str)],
    defects: &[(&str, &str, &[&str])],
) -> Subject {
    subject = requests.iter().fold(subject, |subject, (method, summary)| subject.request(method, summary));
    subject = marks.iter().fold(subject, |subject, (name, summary)| subject.mark(name, summary));
    defects.iter().fold(subject, |subject, (id, summary, caught_by)| subject.defect(id, summary, caught_by))
}
