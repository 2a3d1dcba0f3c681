use crate::Subject;

pub(super) fn register(subject: Subject) -> Subject {
    subject
}
