//! The decoder and the text form, through their public interface.

mod corpus;
